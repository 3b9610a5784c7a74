"""A user's optimizer, transfer rule and terrain generator, extension, and exported policies."""

import json
import runpy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import openended
from openended import poet
from openended.base.errors import InputError
from openended.cli import main
from openended.config.poet_parts import compute_run_code_hash, create_parts
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.settings import Method, PoetSettings
from openended.walker.environment import WalkerEnv
from tests.poet.factories import EXAMPLES, assert_states_equal, read_file

CONFIG = {"atep": {"walker": {"max_steps": 20}}}


class HillClimber:
    def __init__(self, parameters, seed):
        self.solution, self.rng = parameters, np.random.default_rng(seed)

    def ask(self):
        return self.solution + self.rng.normal(0, 0.3, (4, len(self.solution)))

    def tell(self, candidates, returns):
        self.solution = candidates[returns.argmax()]


class Ramps:
    def sample(self, rng):
        return 0.0

    def mutate(self, parameters, rng):
        return parameters + rng.normal(0, 0.01)

    def compute_heights(self, parameters, point_count):
        return parameters * np.arange(point_count)


def run_evolve(out, method="fbt", iterations=12, **options):
    defaults = {"scale": "smoke", "config": CONFIG, "device": "cpu", "threads": 1}
    return openended.evolve(method, out=out, iterations=iterations, **defaults | options)


def override_member(base, **members):
    return type(f"Broken{base.__name__}", (base,), members)


@pytest.mark.parametrize(
    ("example", "out", "name"),
    [
        ("poet_cma", "cma.h5", "fbt+CmaEs"),
        ("poet_parts", "waves.h5", "fbt+transfer_best_champion+Waves"),
    ],
)
def test_example_runs_and_records_its_parts(tmp_path, monkeypatch, example, out, name):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(f"{EXAMPLES}/{example}.py", run_name="__main__")
    history = poet.PoetHistory.load(out)
    assert history.name == name
    assert [part.split(":")[1] for part in history.method.user_parts.values()] == name.split("+")[
        1:
    ]
    assert len(history.transfers) > 0


@pytest.mark.parametrize(
    ("method", "parts"),
    [("epoet20", {}), ("sbt", {}), ("sbt", {"agent": HillClimber, "terrain": Ramps})],
)
def test_extended_and_resumed_runs_equal_one_longer_run(tmp_path, monkeypatch, method, parts):
    def interrupt_run(metrics):
        if metrics.iteration == 10:
            raise KeyboardInterrupt

    monkeypatch.setattr("openended.storage.checkpoint.Checkpoint.is_save_due", lambda _: True)
    out, metrics = tmp_path / "extended.h5", []
    expected = run_evolve(tmp_path / "long.h5", method, **parts)
    run_evolve(out, method, 7, extend=True, **parts)
    original = out.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        run_evolve(out, method, extend=True, watch=interrupt_run, **parts)
    assert out.read_bytes() == original
    run_evolve(out, method, extend=True, watch=metrics.append, **parts)
    assert_states_equal(read_file(out), read_file(tmp_path / "long.h5"))
    assert [entry.iteration for entry in metrics] == [11, 12]
    assert metrics[-1].annecs == expected.annecs[-1]
    assert metrics[-1].transfer_count == len(expected.transfers)
    assert metrics[-1].best_score == np.nanmax(expected.scores[-1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "seed is 0 in the file and 1"),
        ({"method": "rt"}, "method.transfer is 'fitness' in the file and 'random'"),
        ({"config": {}}, "walker.max_steps is 20"),
        ({"iterations": 1}, "already has 2"),
        ({"overwrite": True}, "mutually exclusive"),
    ],
)
def test_different_run_is_not_extended(tmp_path, changes, message):
    run_evolve(out := tmp_path / "run.h5", iterations=2)
    original = out.read_bytes()
    with pytest.raises(InputError, match=message):
        run_evolve(out, extend=True, **changes)
    assert out.read_bytes() == original


def test_released_history_is_not_extended(tmp_path):
    out = tmp_path / "run.h5"
    out.write_bytes((EXAMPLES.parent / "tests/compatibility/format_1/neat.h5").read_bytes())
    with pytest.raises(InputError, match=r"version 0\.1\.0"):
        run_evolve(out, "sbt", 100, extend=True)


def test_command_line_parts_are_recorded_and_editing_them_changes_the_hash(
    tmp_path, monkeypatch, capsys
):
    def run_command(*options):
        command = "evolve fbt --scale smoke --out run.h5 --terrain ./parts.py:Waves --cores 1"
        monkeypatch.setattr(sys, "argv", ["openended", *command.split(), *options])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code

    monkeypatch.chdir(tmp_path)
    source = (EXAMPLES / "poet_parts.py").read_text()
    (tmp_path / "parts.py").write_text(source)
    assert run_command("--iterations", "1") == run_command("--iterations", "2", "--extend") == 0
    method = Method(**json.loads(read_file("run.h5")["method"]))
    assert method.terrain == "parts.py:Waves"
    script = EXAMPLES.parent / "scripts/evolve.py"
    original_hash = compute_run_code_hash(script, method)
    assert compute_run_code_hash(script, method) == original_hash

    (tmp_path / "parts.py").write_text(source.replace("0.8, 1.1", "0.75, 1.1"))
    assert compute_run_code_hash(script, method) != original_hash
    assert run_command("--iterations", "3", "--extend") == 1
    assert "has changed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"agent": "cma"}, "expected es, neat or FILE.py:name"),
        ({"agent": "missing.py:Agent"}, "no such file"),
        ({"agent": Ramps}, r"takes \(parameters, seed\)"),
        ({"agent": lambda parameters, seed: Ramps()}, "no attribute 'ask'"),
        ({"agent": lambda parameters, seed: HillClimber(parameters, None)}, "same seed"),
        ({"agent": override_member(HillClimber, ask=lambda _: np.ones((4, 3)))}, r"\(n, 100\)"),
        ({"agent": override_member(HillClimber, ask=lambda _: [[np.nan] * 100])}, "got nan"),
        ({"agent": override_member(Ramps, create_agent=lambda *_: 0)}, "restore_agent"),
        ({"transfer": 3}, "expected a function"),
        ({"transfer": lambda _: {0: 1}}, "must return a TransferResult"),
        ({"transfer": lambda round_: round_.copy_agents({0: 9})}, "indices from 0 to 1"),
        ({"terrain": object()}, "no attribute sample, mutate, compute_heights"),
        ({"terrain": override_member(Ramps, mutate=lambda *_: {1})}, "JSON"),
        ({"terrain": override_member(Ramps, compute_heights=lambda *_: [0])}, r"shape \(36,\)"),
        ({"terrain": override_member(Ramps, compute_heights=lambda *_: [np.inf] * 36)}, "finite"),
        ({"watch": 3}, "watch must be a function"),
    ],
)
def test_invalid_part_is_rejected_before_the_first_iteration(tmp_path, parts, message):
    metrics = []
    with pytest.raises(InputError, match=message):
        run_evolve(tmp_path / "run.h5", **{"watch": metrics.append, **parts})
    assert metrics == []
    assert not (tmp_path / "run.h5").exists()


def test_optimizer_restarts_from_its_solution_if_the_replay_differs(capsys):
    method, rng = Method(agent="test:agent", transfer="none"), np.random.default_rng(0)
    factory = create_parts(method, PoetSettings(), {"agent": HillClimber}).agent_factory
    agent = factory.create_agent(rng).propose_step(0, rng).apply_returns(np.arange(5.0))
    altered = replace(factory.restore_agent(agent.to_state_dict()), seed=1)
    stepped = altered.propose_step(1, rng).apply_returns(np.arange(5.0))
    np.testing.assert_array_equal(stepped.champion_parameters, agent.solution)
    assert "restarts from its stored solution" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["epoet40", "fbt"])
def test_policy_and_exported_module_match_simulator_actions(histories, tmp_path, name):
    history = histories[name]
    course, policy = history.environments[2].course, history.create_policy(2)
    (episode,) = EpisodeEvaluator(history.settings.walker, "cpu", 1).record_episodes(
        [history.best_agents[2].controller], [course]
    )
    environment = WalkerEnv(course.heights, history.settings.walker)
    observations = [environment.reset(options={"push": course.push})[0]]
    observations += [environment.step(action)[0] for action in episode.actions[:-1]]
    for _ in range(2):
        policy.reset()
        actions = [policy(observation) for observation in observations]
        np.testing.assert_allclose(actions, episode.actions, atol=1e-4)

    poet.export_policy(policy, tmp_path / "exported.py")
    np.save(tmp_path / "observations.npy", observations)
    program = (
        "import sys; sys.modules['openended'] = None; import exported, numpy; "
        "policy = exported.create_policy(); "
        "numpy.save('actions.npy', [policy(row) for row in numpy.load('observations.npy')])"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "actions.npy"), actions)


def test_policy_rejects_invalid_arguments(histories, tmp_path):
    with pytest.raises(InputError, match="environment_index"):
        histories["nt"].create_policy(99)
    with pytest.raises(ValueError, match=r"shape \(24,\)"):
        histories["nt"].create_policy()(0.0)
    with pytest.raises(InputError, match=r"\.py file"):
        poet.export_policy(histories["nt"].create_policy(), tmp_path / "policy.onnx")
