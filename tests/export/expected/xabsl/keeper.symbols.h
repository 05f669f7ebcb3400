/* The input symbols that compute what XABSL lacks. */
#pragma once

#include <math.h>

#include "XabslEngine/XabslEngine.h"

/* A fused multiply-add rounds differently, and would move the thresholds. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

namespace keeper_symbols {

inline double elapsed = 0.1; /* seconds since the last cycle */

inline double clip(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

inline double later(double time, double elapsed) {
    return floor((time + elapsed) * 1000000000.0 + 0.5) / 1000000000.0;
}

inline void register_with(xabsl::Engine& engine) {
    engine.registerDecimalInputSymbol("keeper.elapsed", &elapsed);
    {
        static double x;
        engine.registerDecimalInputSymbol("keeper.sin", [] { return sin(x); });
        engine.registerDecimalInputSymbolDecimalParameter("keeper.sin", "keeper.sin.x", &x);
    }
    {
        static double x, low, high;
        engine.registerDecimalInputSymbol("keeper.clip", [] { return clip(x, low, high); });
        engine.registerDecimalInputSymbolDecimalParameter("keeper.clip", "keeper.clip.x", &x);
        engine.registerDecimalInputSymbolDecimalParameter("keeper.clip", "keeper.clip.low", &low);
        engine.registerDecimalInputSymbolDecimalParameter("keeper.clip", "keeper.clip.high", &high);
    }
    {
        static double time, elapsed;
        engine.registerDecimalInputSymbol("keeper.later", [] { return later(time, elapsed); });
        engine.registerDecimalInputSymbolDecimalParameter("keeper.later", "keeper.later.time", &time);
        engine.registerDecimalInputSymbolDecimalParameter("keeper.later", "keeper.later.elapsed", &elapsed);
    }
}

}

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#elif defined(__clang__) || !defined(_MSC_VER)
#pragma STDC FP_CONTRACT DEFAULT
#endif
