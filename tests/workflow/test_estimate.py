"""The sample settings of `openended estimate`, and its extrapolation from known times."""

import shutil

import pytest

from openended.api.costs import Cost, CostModel, read_measured_costs
from openended.cli.estimate import create_cost_table
from openended.config.sample import create_sample_changes, map_variants_to_samples
from openended.config.workflow import load_workflow_config
from openended.storage.store import ResultStore


@pytest.mark.parametrize("scale", ["smoke", "quick", "laptop", "paper"])
def test_a_sample_has_short_budgets_at_the_full_grid_and_population(scale):
    full = load_workflow_config({"scale": scale})
    sample = load_workflow_config({"scale": scale}, create_sample_changes(full))
    assert (sample.holmes.lenia, sample.holmes.monolith) == (
        full.holmes.lenia,
        full.holmes.monolith,
    )
    assert (sample.atep.es, sample.atep.neat) == (full.atep.es, full.atep.neat)
    assert sample.holmes.exploration.epochs <= 4
    assert len(sample.holmes.explorations) < len(full.holmes.explorations) / 2
    sampled_names = map_variants_to_samples(full)
    assert {*sampled_names.values()} == {*sample.holmes.selected}
    assert sampled_names["holmes_no_connection"] == "holmes" != sampled_names["vae"]


@pytest.mark.xdist_group("smoke")
def test_only_variable_cost_scales_with_budget(smoke, all_jobs, tmp_path):
    store = ResultStore(shutil.copytree(smoke.results, tmp_path / "copy", symlinks=True))
    measured = read_measured_costs(store)
    assert sum(cost.job_count for cost in measured.values()) == len(all_jobs)
    assert all(cost.cpu_seconds > 0 < cost.peak_memory_bytes for cost in measured.values())
    for record in store.list_records():
        usage = record.usage.model_copy(update={"cpu_seconds": 5, "repeat_cpu_seconds": 2})
        store.write_record(record.model_copy(update={"usage": usage}))

    sample = load_workflow_config({"scale": "smoke"})
    runs, iterations = sample.holmes.exploration.runs, sample.atep.loop.iterations
    costs = {}
    for factor in (1, 10):
        holmes = {"exploration": {"runs": factor * runs}}
        atep = {"loop": {"iterations": factor * iterations}}
        full = load_workflow_config({"scale": "smoke", "holmes": holmes, "atep": atep})
        job_counts = {name: cost.job_count for name, cost in measured.items()}
        estimate = CostModel(full, sample, store).estimate_costs(job_counts)
        costs[factor] = {name: cost.cpu_seconds / cost.job_count for name, cost in estimate.items()}
    assert costs[1]["explore_fixed"] == pytest.approx(5)
    assert costs[10]["explore_fixed"] == pytest.approx(3 + 10 * 2)
    growth = (costs[10]["evolve"] - 3) / (costs[1]["evolve"] - 3)
    assert 10 <= growth <= 10 * sample.atep.loop.active_pairs
    assert costs[10]["pca_space"] == costs[10]["holmes_figures"] == pytest.approx(5)


def test_total_is_compared_only_with_the_rules_of_the_target():
    measured = {"measure": Cost(1, 7200), "evolve": Cost(1, 36_000)}
    table = create_cost_table({"measure": Cost(1, 3600)}, measured)
    ratios = next(column for column in table.columns if column.header == "CPU ratio")
    assert list(ratios.cells) == ["0.50", "0.50"]
