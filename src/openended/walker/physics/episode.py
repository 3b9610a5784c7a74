"""Initialization and completion of episodes, which CPU or CUDA threads take from a shared queue."""

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fetch_and_increment, get_lane, get_lane_count, is_any_lane_true
from openended.walker.model import BODIES, JOINTS
from openended.walker.physics.batch import Results, Task
from openended.walker.physics.bodies import get_origin
from openended.walker.physics.networks import Networks, load_network
from openended.walker.physics.numeric import ZERO, State
from openended.walker.physics.state import (
    ACTION,
    ANGLE,
    EPISODE,
    FELL,
    FINISHED,
    RETURN,
    RUNNING,
    STATE_SIZE,
    STEPS,
    get_body_offset,
)
from openended.walker.physics.step import begin_episode


@jit_inline
def _record_step(walker: State, results: Results, episode: int) -> None:
    steps = int(walker[STEPS])
    for body in range(BODIES):
        x, y = get_origin(walker, body)
        results.poses[episode, steps, body, 0] = x
        results.poses[episode, steps, body, 1] = y
        results.poses[episode, steps, body, 2] = walker[get_body_offset(body) + ANGLE]
    if steps:
        for joint in range(JOINTS):
            results.actions[episode, steps - 1, joint] = walker[ACTION + joint]


@jit_inline
def _store_results(walker: State, task: Task, results: Results) -> None:
    """Record a running walker's step. If its episode has ended, store the result and zero it."""
    episode, steps = int(walker[EPISODE]), int(walker[STEPS])
    if len(results.poses):
        _record_step(walker, results, episode)
    fell, finished = walker[FELL] > ZERO, walker[FINISHED] > ZERO
    # A walker that starts in the ground still takes a first step, which reports the fall.
    if steps and (fell or finished or steps == task.max_steps):
        results.returns[episode], results.steps[episode] = walker[RETURN], steps
        results.finished[episode], results.fell[episode] = finished, fell
        # An idle lane is all zeros, which keeps its arithmetic finite.
        for field in range(STATE_SIZE):
            walker[field] = ZERO


@jit_function
def start_episodes(pack: State, memory: State, networks: Networks, task: Task) -> bool:
    """Start an episode from `task.queue` in each idle lane. Return whether any lane is running."""
    for lane in range(get_lane_count(pack)):
        walker = get_lane(pack, lane)
        if walker[RUNNING] == ZERO and task.queue[0] < len(task.pushes):
            episode = fetch_and_increment(task.queue)
            if episode < len(task.pushes):
                begin_episode(walker, episode, task.pushes[episode])
                load_network(get_lane(memory, lane), networks, episode)
    return is_any_lane_true(pack[RUNNING] > ZERO)


@jit_function
def collect_results(pack: State, task: Task, results: Results) -> None:
    """Record the step of each running walker, and store the results of ended episodes."""
    for lane in range(get_lane_count(pack)):
        walker = get_lane(pack, lane)
        if walker[RUNNING] > ZERO:
            _store_results(walker, task, results)
