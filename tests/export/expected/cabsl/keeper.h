/* keeper: a behaviour for the task keep_goal, exported by Gambeta.
 *
 * Score: mean return 7.25, success 90.0%, over 2,000 episodes.
 *
 * A tick is 0.1 s. Once a tick, set the sensors, call act and read the controls. Call reset to
 * start a new episode.
 */
#pragma once

#include <math.h>

#include "Cabsl.h"

/* A fused multiply-add rounds differently, and would move the thresholds. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

class KeeperBehavior : public cabsl::Cabsl<KeeperBehavior> {
public:
    static constexpr double game_state_set = 0.0;
    static constexpr double game_state_play = 1.0;
    static constexpr double motion_type_stand = 0.0;
    static constexpr double motion_type_walk = 1.0;
    static constexpr double motion_type_block = 2.0;
    static constexpr double motion_type_special = 3.0;
    static constexpr double motion_stand = 0.0;
    static constexpr double motion_walk = 1.0;
    static constexpr double motion_block = 2.0;
    static constexpr double phase_playing = 1.0;

    // Sensors
    double ball_distance = 0.0; /* mm */
    double ball_angle = 0.0; /* deg */
    double game_state = 0.0;
    double elapsed = 0.1; /* seconds since the last tick */

    // Controls
    double motion_type = 0.0;
    double motion_speed_y = 0.0; /* mm/s */

    // Override these. Each runs once a tick while it is active, and says if it is done.
    virtual bool head_kick(double power) = 0;
    virtual ~KeeperBehavior() = default;

    explicit KeeperBehavior(cabsl::ActivationGraph* graph = nullptr) : cabsl::Cabsl<KeeperBehavior>(graph) {}

    // One tick. It is skipped, and the result is false, if a sensor is not finite.
    bool act() {
        if (!isfinite(ball_distance)) return false;
        if (!isfinite(ball_angle)) return false;
        if (!isfinite(game_state)) return false;
        ball_distance_m = ball_distance / 1000.0;
        ball_angle_rad = ball_angle / 57.29577951308232;
        ball_offset = ball_distance_m * sin(ball_angle_rad);
        clearance_state_time = later(clearance_state_time, elapsed);
        kick_done = kick_reported;
        kick_reported = false;
        kick_going = kick_ran && !kick_done;
        kick_ran = false;
        kick_allowed = kick_going || ball_distance_m < 0.6;
        action_done_2 = started && (active != in_clear || clearance_state == in_clearance_recover);
        clearance_action_done = clearance_state != in_clearance_kick || kick_done;
        motion_type = motion_stand;
        side = 0.0;
        beginFrame(++frame);
        execute("keeper");
        endFrame();
        started = true;
        motion_speed_y = side * 1000.0;
        return true;
    }

    void reset() {
        active = in_guard;
        clearance_state = in_clearance_block;
        clearance_state_time = 0.0;
        kick_reported = false;
        kick_ran = false;
        started = false;
        // Options that miss a frame restart.
        beginFrame(++frame);
        endFrame();
    }

private:
    unsigned frame = 0;
    enum { in_guard, in_clear } active = in_guard;
    enum { in_clearance_block, in_clearance_kick, in_clearance_recover } clearance_state = in_clearance_block;
    double ball_distance_m = 0.0; /* m */
    double ball_angle_rad = 0.0; /* rad */
    double ball_offset = 0.0; /* m */
    double clearance_state_time = 0.0;
    bool kick_done = false;
    bool kick_reported = false;
    bool kick_going = false;
    bool kick_ran = false;
    bool kick_allowed = false;
    bool action_done_2 = false;
    bool clearance_action_done = false;
    double side = 0.0;
    bool entered = false;
    bool clearance_afresh = false;
    bool started = false;

    static double clip(double x, double low, double high) {
        return x < low ? low : x > high ? high : x;
    }

    static double later(double time, double elapsed) {
        return floor((time + elapsed) * 1000000000.0 + 0.5) / 1000000000.0;
    }

    option(keeper) {
        common_transition {
            if (!kick_going) {
                if (game_state != phase_playing) goto guard;
                if (ball_distance_m < 0.5) goto clear;
            }
        }

        initial_state(guard) {
            action {
                entered = !started || in_guard != active;
                active = in_guard;
                motion_type = motion_walk;
                side = clip(0.1 * ball_offset, -0.25, 0.25);
            }
        }

        state(clear) {
            transition {
                if (!kick_going) {
                    if (action_done_2) goto guard;
                }
            }
            action {
                entered = !started || in_clear != active;
                active = in_clear;
                clearance_afresh = entered;
                clearance();
            }
        }
    }

    option(clearance) {
        if (clearance_afresh) {
            clearance_state = in_clearance_block;
            clearance_state_time = 0.0;
            clearance_action_done = false;
        }

        initial_state(block) {
            transition {
                if (!kick_going) {
                    if (clearance_state_time >= 0.2 && kick_allowed) goto kick;
                }
            }
            action {
                entered = clearance_afresh || in_clearance_block != clearance_state;
                if (in_clearance_block != clearance_state) {
                    clearance_state_time = 0.0;
                }
                clearance_state = in_clearance_block;
                motion_type = motion_block;
            }
        }

        state(kick) {
            transition {
                if (!kick_going) {
                    if (clearance_action_done) goto recover;
                }
            }
            action {
                entered = clearance_afresh || in_clearance_kick != clearance_state;
                if (in_clearance_kick != clearance_state) {
                    clearance_state_time = 0.0;
                }
                clearance_state = in_clearance_kick;
                if (kick_allowed) {
                    kick_ran = true;
                    kick_reported = head_kick(2.0 * ball_distance_m);
                } else {
                    motion_type = motion_walk;
                    side = clip(0.1 * ball_offset, -0.25, 0.25);
                }
            }
        }

        state(recover) {
            action {
                entered = clearance_afresh || in_clearance_recover != clearance_state;
                if (in_clearance_recover != clearance_state) {
                    clearance_state_time = 0.0;
                }
                clearance_state = in_clearance_recover;
                motion_type = motion_walk;
                side = clip(0.1 * ball_offset, -0.25, 0.25);
            }
        }
    }
};

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#elif defined(__clang__) || !defined(_MSC_VER)
#pragma STDC FP_CONTRACT DEFAULT
#endif
