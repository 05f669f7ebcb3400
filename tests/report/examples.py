"""Results assembled from real evaluations of scripted behaviours."""

from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.write import behaviour_text
from gambeta.learning.arena import Arena, scoring_seeds
from gambeta.learning.evaluate import evaluate_on
from gambeta.learning.recording import Recorder
from gambeta.learning.result import Alternative, Result, Stage
from gambeta.learning.score import difference_of
from gambeta.report.replays import choose_replays, make_replays
from gambeta.task.read import load_task

ATTACK = "</script><img src=x onerror=alert(1)>"

KEEPER_TASK = f"""
name = "keeper {ATTACK}"
about = "Stop shots & <b>stay</b> in the area. {{{{ 7 * 7 }}}}"

[world]
kind = "soccer"
steps = 50
obstacles = {{ count = 2, x = [1, 2] }}
start.robot = {{ x = -2.45, y = 0, heading_deg = 0 }}
start.ball = {{ x = [-1, 0], y = [-1, 1], speed = [1.8, 2.2], aim_y = [-0.38, 0.38] }}

[scenarios]
"near & <open>" = {{ weight = 2 }}
"small field" = {{ field.width = 2.6 }}

[actions]
wait = {{}}

[[rules]]
name = "conceded {ATTACK}"
when = "goal_conceded"
reward = -1
ends = "failure"

[[rules]]
name = "saved"
when = "timeout"
reward = 1
ends = "success"

[[rules]]
name = "left the <area>"
never = "abs(robot_y) > 0.3"
"""

KEEPER = f"""
name = "<i>keeper</i>"
tick = 0.1

[machine]
start = "near & <open>"
transitions = '''
if ball_distance > 100: "{ATTACK}"
'''

[machine.states."near & <open>"]
do = ["guard", "look"]
transitions = '''
if ball_seen and ball_distance < 0.9:
    if offset > 0.15: 'say "go"'
    elif offset < -0.15: default
'''

[machine.states.'say "go"']
do = ["dive(way=1)", "look"]
transitions = 'if action_done: "near & <open>"'

[machine.states.default]
do = ["dive(way=-1)", "look"]
transitions = 'if action_done: "near & <open>"'

[machine.states."{ATTACK}"]
do = "stand"

[machines.guard]
transitions = "if abs(offset) > 0.05: shuffle"
otherwise = "stand"
states = {{ stand = "stand", shuffle = "shuffle" }}

[actions]
stand = {{}}
shuffle = {{ side = "2 * offset" }}
dive = {{ arguments = {{ way = 1 }}, dive = "way", lasts = 2, interruptible = false }}
look = {{ pan = "ball_angle", group = "head" }}

[sensors]
offset = {{ value = "ball_distance * sin(ball_angle)", unit = "<m>" }}
ball_seen = {{ type = "boolean" }}
ball_distance = {{ unit = "m" }}
ball_angle = {{ unit = "rad" }}

[controls]
side = {{ unit = "m/s" }}
pan = {{ unit = "rad" }}
dive = {{ type = "integer", min = -1, max = 1 }}
"""

BALANCE = """
[machine]
transitions = "if pole_angle + 0.3 * pole_angular_velocity > 0: right"
otherwise = "left"
states = { left = "left", right = "right" }

[actions]
left = { push = 0 }
right = { push = 1 }

[sensors]
pole_angle = { unit = "rad" }
pole_angular_velocity = { unit = "rad/s" }

[controls]
push = { type = "integer", min = 0, max = 1 }
"""


def task_from(text, folder):
    (folder / "task.toml").write_text(text)
    return load_task(folder / "task.toml")


def played(task, behaviour, episodes, **options):
    """An evaluation, and the replays chosen from it."""
    with Arena(task, 2) as arena:
        recorder = Recorder(arena, task, behaviour)
        evaluation = evaluate_on(recorder, scoring_seeds(0, episodes))
        return evaluation, make_replays(recorder, choose_replays(evaluation), **options)


def shoot_run():
    """The scripted shot, as if learned from a start that kicks from too far."""
    task = load_task("shoot")
    evaluation, replays = played(task, task.baseline, 300)
    worse = behaviour_text(task.baseline).replace("goal_distance < 0.9 and ", "")
    start, _ = played(task, read_behaviour(worse.replace("> 0.35", "> 0.5")), 300)
    curve = [(50_000, start.mean_return), (100_000, evaluation.mean_return)]
    result = Result(
        evaluation,
        seed=7,
        steps=300_000,
        seconds=1.5,
        references={"start": start.score},
        sizes=[Alternative(e.behaviour, e.score) for e in (start, evaluation)],
        start=(start.behaviour, difference_of(task, evaluation.episodes, start.episodes)),
        stages={"search": Stage(200_000, 1.0, curve), "simplify": Stage(100_000, 0.25, [])},
    )
    return result, replays


def keeper_run(folder):
    """Awkward names, scenarios, a nested machine, two calls per state and a broken limit."""
    evaluation, replays = played(task_from(KEEPER_TASK, folder), read_behaviour(KEEPER), 200)
    return Result(evaluation, seed=0, steps=0, seconds=0.5), replays


def cart_pole_run(**options):
    task = load_task("gym:CartPole-v1")
    evaluation, replays = played(task, read_behaviour(BALANCE), 10, **options)
    return Result(evaluation, seed=0, steps=0, seconds=0.5), replays
