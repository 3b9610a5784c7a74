"""Extrapolating the cost of each rule from a sample run of the workflow.

Each sampled job of `SCALED_RULES` runs twice in one process. The second duration is the variable
cost, which scales with the workload; the difference is the fixed cost of imports and warm-up.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self

import h5py
import numpy as np

from openended.config.holmes import HolmesConfig
from openended.config.load import Config
from openended.config.sample import map_methods_to_samples, map_variants_to_samples
from openended.poet.history import PoetHistory
from openended.storage import hdf5
from openended.storage.records import JobSpec, ResourceUsage
from openended.storage.store import ResultStore

SCALED_RULES = (
    *("reference_exploration", "reference_sets", "pca_space", "vae_space"),
    *("explore_fixed", "explore_learned", "measure", "holmes_tables"),
    *("evolve", "generalise_within", "generalise_across", "atep_benchmark"),
)
"""The rules whose cost depends on the budget. The others, such as figures, are taken as sampled."""

# A sample is too short for walkers to learn, so these are the means of a `laptop` run.
_EPISODE_LENGTH_SHARE = 0.72
_FIRST_ADMISSION_ITERATION = 100
_EPISODES_PER_TRAINING_EPISODE = 1.2

_ENCODING_COST_IN_EPOCHS = 0.5
_FORWARD_COST_IN_STEPS = 1 / 3
_BYTES_PER_CELL = 2


@dataclass(frozen=True)
class Cost:
    """The resource usage of a set of jobs: the maximum peak memory, and sums of other fields."""

    job_count: int = 0
    cpu_seconds: float = 0
    gpu_seconds: float = 0
    peak_memory_bytes: float = 0
    disk_bytes: float = 0

    @classmethod
    def from_usage(cls, usage: ResourceUsage) -> Self:
        gpu_seconds = usage.wall_seconds * usage.has_gpu
        return cls(1, usage.cpu_seconds, gpu_seconds, usage.peak_memory_bytes, usage.output_bytes)

    def __add__(self, other: Cost) -> Cost:
        return Cost(
            self.job_count + other.job_count,
            self.cpu_seconds + other.cpu_seconds,
            self.gpu_seconds + other.gpu_seconds,
            max(self.peak_memory_bytes, other.peak_memory_bytes),
            self.disk_bytes + other.disk_bytes,
        )


@dataclass(frozen=True)
class _Sample:
    job: JobSpec
    usage: ResourceUsage
    compilation_seconds: float = 0

    @property
    def variable_seconds(self) -> float:
        return min(self.usage.repeat_cpu_seconds, self.usage.cpu_seconds)

    def scale_cost(self, work: float, disk: float = 1, extra_memory: float = 0) -> Cost:
        """Return this job's `Cost`, scaling variable time by `work` and output size by `disk`."""
        usage = self.usage
        return Cost(
            1,
            usage.cpu_seconds - self.compilation_seconds + (work - 1) * self.variable_seconds,
            (usage.wall_seconds + (work - 1) * usage.repeat_wall_seconds) * usage.has_gpu,
            usage.peak_memory_bytes + extra_memory,
            usage.output_bytes * disk,
        )

    def scale_to_seconds(self, seconds: float, disk: float = 1, extra_memory: float = 0) -> Cost:
        """Like `scale_cost`, for a job whose variable part takes `seconds` of CPU time."""
        return self.scale_cost(seconds / max(self.variable_seconds, 1e-6), disk, extra_memory)


def read_measured_costs(store: ResultStore) -> dict[str, Cost]:
    """Return the total recorded `Cost` per rule of the jobs that wrote the outputs in `store`."""
    costs: dict[str, Cost] = defaultdict(Cost)
    for sample in _read_samples(store):
        costs[sample.job.rule_name] += Cost.from_usage(sample.usage)
    return costs


def _read_samples(store: ResultStore) -> list[_Sample]:
    return [_Sample(record.job, record.usage) for record in store.list_records() if record.usage]


class CostModel:
    """Extrapolates costs for the settings `full` from `store`, computed with `sample`."""

    def __init__(self, full: Config, sample: Config, store: ResultStore) -> None:
        self._full, self._sample, self._store = full, sample, store
        self._samples: dict[str, list[_Sample]] = defaultdict(list)
        for item in _read_samples(store):
            self._samples[item.job.rule_name].append(item)
        # A start that is slower than the rule's fastest has compiled kernels, which happens once.
        for name in ("evolve", "explore_learned", "vae_space"):
            starts = [
                item.usage.cpu_seconds - item.variable_seconds for item in self._samples[name]
            ]
            self._samples[name] = [
                replace(item, compilation_seconds=start - min(starts))
                for item, start in zip(self._samples[name], starts, strict=True)
            ]

    def estimate_costs(self, job_counts: Mapping[str, int]) -> dict[str, Cost]:
        """Return the cost of each rule that has `job_counts[rule]` jobs in the full workflow."""
        per_job: dict[str, list[Cost]] = defaultdict(list)
        if "measure" in job_counts:
            for rule_name, cost in (*self._estimate_references(), *self._estimate_explorations()):
                per_job[rule_name].append(cost)
        if "evolve" in job_counts:
            for rule_name, cost in self._estimate_poet():
                per_job[rule_name].append(cost)
        return {
            name: _multiply_mean(costs, count)
            for name, count in job_counts.items()
            if (costs := per_job[name] or [item.scale_cost(1) for item in self._samples[name]])
        }

    def _find_sample(self, rule_names: Iterable[str], **wildcards: str) -> _Sample:
        items = (item for name in rule_names for item in self._samples[name])
        return next(item for item in items if wildcards.items() <= item.job.wildcards.items())

    def _estimate_references(self) -> Iterator[tuple[str, Cost]]:
        full, sample = self._full.holmes, self._sample.holmes
        sets, sample_sets = full.reference.sets, sample.reference.sets
        ratios = {
            "reference_exploration": full.reference.runs / sample.reference.runs,
            "reference_sets": sets.distinct_patterns / sample_sets.distinct_patterns,
        }
        for name, ratio in ratios.items():
            yield from ((name, item.scale_cost(ratio, ratio)) for item in self._samples[name])
        for item in self._samples["pca_space"]:
            yield "pca_space", item.scale_cost(sets.fitting / sample_sets.fitting)
        held = sets.training + sets.validation - sample_sets.training - sample_sets.validation
        work = _count_pretraining_images(full) / _count_pretraining_images(sample)
        for item in self._samples["vae_space"]:
            yield "vae_space", item.scale_cost(work, 1, held * full.lenia.size**2 * _BYTES_PER_CELL)
        ratio = len(full.explorations) / len(sample.explorations)
        for item in self._samples["holmes_tables"]:
            yield "holmes_tables", item.scale_cost(ratio, ratio)

    def _estimate_explorations(self) -> Iterator[tuple[str, Cost]]:
        full, sample = self._full.holmes, self._sample.holmes
        sampled_names = map_variants_to_samples(self._full)
        run_ratio = full.exploration.runs / sample.exploration.runs
        stage_ratio = len(_list_stage_sizes(full)) / max(1, len(_list_stage_sizes(sample)))
        probe_ratio = full.reference.sets.probe / sample.reference.sets.probe
        # Goal-directed rollouts settle later than random ones, so they stand for a learner's.
        reference = self._find_sample(["reference_exploration"], source="statistics-0")
        rollout_seconds = (
            reference.variable_seconds * sample.exploration.runs / sample.reference.runs
        )
        random_measures = self._find_sample(["measure"], variant="random").variable_seconds
        for name, _ in full.explorations:
            item = self._find_sample(
                ["explore_fixed", "explore_learned"], variant=sampled_names[name]
            )
            measure = self._find_sample(["measure"], variant=sampled_names[name])
            if not full.variants[name].strategy.model:
                yield "explore_fixed", item.scale_cost(run_ratio, run_ratio)
                yield "measure", measure.scale_cost(run_ratio, run_ratio)
                continue
            shared_epochs = full.tree.first_split_epoch if full.get_prefix_variant(name) else 0
            image_count = _count_training_images(full, shared_epochs)
            image_ratio = image_count / max(1, _count_training_images(sample, 0))
            training = max(0, item.variable_seconds - rollout_seconds)
            extra_runs = full.exploration.runs - sample.exploration.runs
            yield (
                "explore_learned",
                item.scale_to_seconds(
                    rollout_seconds * run_ratio + training * image_ratio,
                    self._compute_history_ratio(item, run_ratio, stage_ratio),
                    # The patterns are held once by the journal and once as the training set.
                    2 * extra_runs * full.lenia.size**2 * _BYTES_PER_CELL,
                ),
            )
            similarity = max(0, measure.variable_seconds - random_measures)
            seconds = random_measures * run_ratio + similarity * stage_ratio * probe_ratio
            yield "measure", measure.scale_to_seconds(seconds, run_ratio)

    def _compute_history_ratio(self, item: _Sample, run_ratio: float, stage_ratio: float) -> float:
        """Return the size ratio of full to sample history; the final model's size is constant."""
        sizes = {"stages": 0, "model": 0, "first_split": 0}

        def add_size(path: str, member: h5py.HLObject) -> None:
            if isinstance(member, h5py.Dataset) and (group := path.partition("/")[0]) in sizes:
                sizes[group] += member.id.get_storage_size()

        with hdf5.open_file(self._store.root / item.job.outputs[0], None) as file:
            file.visititems(add_size)
        total, models = item.usage.output_bytes, sum(sizes.values())
        return (models + sizes["stages"] * (stage_ratio - 1) + (total - models) * run_ratio) / total

    def _estimate_poet(self) -> Iterator[tuple[str, Cost]]:
        atep, sampled_names = self._full.atep, map_methods_to_samples(self._full)
        episode_steps = _EPISODE_LENGTH_SHARE * atep.walker.max_steps
        loop = atep.loop
        admitted = np.maximum(0, np.arange(loop.iterations) - _FIRST_ADMISSION_ITERATION)
        environment_counts = 1 + np.ceil(admitted / loop.reproduction_interval)
        environment_count = float(environment_counts[-1])
        full_iterations = float(np.minimum(environment_counts / loop.active_pairs, 1).sum())
        episode_seconds, length_ratios = [], []
        for name, method in atep.selected.items():
            item = self._find_sample(["evolve"], method=sampled_names[name])
            history = PoetHistory.load(self._store.root / item.job.outputs[0])
            steps, episodes = (_sum_metrics(history, prefix) for prefix in ("steps_", "episodes_"))
            episode_seconds.append(episode_steps * item.variable_seconds / steps)
            length_ratios.append(episode_steps * episodes / steps)
            episode_count = full_iterations * atep.count_iteration_episodes(method)
            seconds = _EPISODES_PER_TRAINING_EPISODE * episode_count * episode_seconds[-1]
            disk = environment_count / len(history.environments)
            yield "evolve", item.scale_to_seconds(seconds, disk)

        tests, tested_count = atep.generalisation, len(atep.selected.keys() & atep.tested)
        agent_counts = {
            "generalise_within": min(tests.own_environments, environment_count),
            "generalise_across": min(tests.latest_environments, environment_count) * tested_count,
        }
        for rule_name, count in agent_counts.items():
            seconds = count**2 * tests.episodes * fmean(episode_seconds)
            for item in self._samples[rule_name]:
                yield rule_name, item.scale_to_seconds(seconds)
        method_ratio = len(atep.selected) / len(self._sample.atep.selected)
        for item in self._samples["atep_benchmark"]:
            yield (
                "atep_benchmark",
                item.scale_cost(method_ratio * fmean(length_ratios), method_ratio),
            )


def _multiply_mean(costs: list[Cost], job_count: int) -> Cost:
    total, factor = sum(costs, Cost()), job_count / len(costs)
    return Cost(
        job_count,
        total.cpu_seconds * factor,
        total.gpu_seconds * factor,
        total.peak_memory_bytes,
        total.disk_bytes * factor,
    )


def _sum_metrics(history: PoetHistory, prefix: str) -> int:
    metrics = history.iterations
    return sum(
        int(metrics[name].sum()) for name in metrics.dtype.names or () if name.startswith(prefix)
    )


def _list_stage_sizes(holmes: HolmesConfig) -> range:
    """Return the number of rollouts at each stage of training."""
    budget = holmes.exploration
    return range(budget.stage_runs, budget.runs, budget.stage_runs)


def _count_training_images(holmes: HolmesConfig, skipped_epochs: int) -> float:
    epochs = holmes.exploration.epochs
    sizes = _list_stage_sizes(holmes)[skipped_epochs // epochs :]
    return sum(sizes) * (epochs + _ENCODING_COST_IN_EPOCHS)


def _count_pretraining_images(holmes: HolmesConfig) -> float:
    sets = holmes.reference.sets
    per_epoch = sets.training + _FORWARD_COST_IN_STEPS * sets.validation
    return holmes.pretraining.epochs * per_epoch + _FORWARD_COST_IN_STEPS * sets.fitting
