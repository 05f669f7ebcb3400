"""A team player's sensors, facts and controls: a lone robot's, and then these."""

import math

from gambeta.quantity import Quantity
from gambeta.worlds.soccer import quantities as lone
from gambeta.worlds.soccer.quantities import amount, angle, extents, flag, sighting, signed
from gambeta.worlds.soccer.settings import Soccer
from gambeta.worlds.soccer.team.settings import MAX_SIDE

JOBS = ("attack", "defend", "support", "none")
PHASES = ("set", "kick_off", "playing", "finished")
MAX_BID = 1000.0


def _count(name: str, about: str, low: float = 0.0, high: float = math.inf) -> Quantity:
    return Quantity(name, type="integer", low=low, high=high, about=about)


def _place(settings: Soccer, thing: str, which: str) -> tuple[Quantity, ...]:
    x, y, longest = extents(settings)
    return (
        amount(f"{thing}_distance", "m", longest, f"To {which}."),
        angle(f"{thing}_angle", f"From the heading to {which}."),
        signed(f"{thing}_x", "m", x, f"The x of {which}."),
        signed(f"{thing}_y", "m", y, f"The y of {which}."),
    )


def sensors(settings: Soccer) -> tuple[Quantity, ...]:
    """What a player perceives, hears and is told by the referee."""
    sight, longest = settings.robot.camera.range, extents(settings)[2]
    return (
        *lone.sensors(settings),
        *sighting("opponent", "the nearest opponent in view", sight),
        *sighting("keeper", "the opponents' keeper", sight),
        flag("bumped", "It walked or dived into another robot in the last step."),
        amount("own_goal_distance", "m", longest, "To the centre of its own goal."),
        angle("own_goal_angle", "From the heading to the centre of its own goal."),
        *_place(settings, "team_ball", "the ball, as last seen by the player or a teammate"),
        amount("time_since_team_ball", "s", math.inf, "The age of that sighting."),
        flag("mate_heard", "A teammate who is no keeper has been heard lately."),
        *_place(settings, "mate", "the nearest teammate who is no keeper"),
        amount("mate_to_goal", "m", longest, "From that teammate to the opponents' goal."),
        *_place(settings, "front_mate", "the teammate farthest up the field"),
        amount("front_mate_to_goal", "m", longest, "From that teammate to the opponents' goal."),
        flag("ball_claimed", "A teammate says that its job is to attack."),
        Quantity("job", type="enum", values=JOBS, about="What the bids give this player."),
        _count("support_rank", "Supporters with a lower support bid.", high=MAX_SIDE - 1),
        flag("is_keeper", "The player is its side's keeper."),
        Quantity("phase", type="enum", values=PHASES, about="The phase of the game."),
        flag("our_kick_off", "The latest kick-off is this side's."),
        _count("score_difference", "Goals for, less goals against.", low=-math.inf),
        amount("time_left", "s", math.inf, "Until the game ends; 0 without a referee."),
        flag("penalised", "The referee has taken the player off the field."),
    )


def facts(settings: Soccer) -> tuple[Quantity, ...]:
    """The truth, as it is for one player and its side."""
    return (
        *lone.facts(settings),
        flag("possession", "The last touch was by this side."),
        flag("opponents_possession", "The last touch was by the other side."),
        flag("touched_last", "The last touch was by this player."),
        flag("pass_completed", "This side completed a pass in this step."),
        flag("pass_made", "This player's pass was completed in this step."),
        flag("pass_received", "This player received a pass in this step."),
        _count("passes", "This side's passes since an opponent's touch or a restart."),
        _count("goals_for", "This side's goals."),
        _count("goals_against", "The other side's goals."),
        flag("ball_stuck", "The referee called the ball stuck in this step."),
        flag("removed", "The player is off the field."),
        flag("removed_for_defending", "Removed in this step for entering its own area."),
        flag("removed_for_pushing", "Removed in this step for pushing an opponent."),
        flag("removed_for_charging", "Removed in this step for touching the keeper in its area."),
    )


def controls(settings: Soccer) -> tuple[Quantity, ...]:
    """What a player can do and say."""
    aim = math.radians(settings.robot.kick.aim_deg)
    return (
        *lone.controls(settings),
        angle("kick_angle", "How far left of the heading a kick sends the ball.", aim),
        *(
            amount(f"{job}_bid", "", MAX_BID, f"The cost for this player to {job}; 0 is no bid.")
            for job in JOBS[:3]
        ),
    )
