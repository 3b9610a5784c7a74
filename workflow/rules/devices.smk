# GPU assignment for local and cluster jobs, and the handling of SLURM resource names.

from importlib import metadata, util
from threading import Thread

from openended.base.errors import InputError
from openended.base.gpus import share_gpus, list_visible_gpus
from openended.base.slurm import parse_name_resources, requeue_lost_jobs_forever

# The cluster profile names a `gpu_partition`, perhaps an empty one, among its default resources.
DEFAULT_RESOURCES = workflow.resource_settings.default_resources
SLURM_NAMES = parse_name_resources(DEFAULT_RESOURCES.args if DEFAULT_RESOURCES else [])
for name, text in SLURM_NAMES.items():
    DEFAULT_RESOURCES[name] = text
ON_CLUSTER = "gpu_partition" in SLURM_NAMES
GPU_PARTITION = SLURM_NAMES.get("gpu_partition", "")
LOCAL_GPUS = [] if ON_CLUSTER or CONFIG.device == "cpu" else list_visible_gpus()
TORCH_HAS_CUDA = not metadata.version("torch").endswith("+cpu")


def get_device_resources(is_gpu_usable):
    if CONFIG.device == "cpu" or (CONFIG.device == "auto" and not is_gpu_usable):
        return {"device": "cpu"}
    partition = {"slurm_partition": GPU_PARTITION} if GPU_PARTITION else {}
    return {"device": CONFIG.device, "gpu": 1, **partition}


NETWORK_RESOURCES = get_device_resources(GPU_PARTITION or (LOCAL_GPUS and TORCH_HAS_CUDA))
WALKER_RESOURCES = get_device_resources(
    (GPU_PARTITION or LOCAL_GPUS) and util.find_spec("numba_cuda")
)

if LOCAL_GPUS and "gpu" not in workflow.global_resources:
    workflow.register_resource("gpu", len(LOCAL_GPUS))


def assign_gpus():
    """Share the local GPUs among jobs. Call it in `onstart`, once the executor is known."""
    if (GPU_PARTITION or LOCAL_GPUS) and CONFIG.device != "cpu" and not TORCH_HAS_CUDA:
        logger.warning("Warning: this build of PyTorch cannot use a GPU.")
    if not workflow.local_exec:
        return
    if LOCAL_GPUS:
        share_gpus(LOCAL_GPUS, workflow.snakemake_tmp_dir)
    elif CONFIG.device == "cuda" and not ON_CLUSTER:
        raise InputError("device: 'cuda' was requested, but no GPU is visible; use 'cpu' or 'auto'")


def start_requeue_thread():
    """On SLURM, requeue preempted jobs for as long as Snakemake runs."""
    if ON_CLUSTER and not workflow.local_exec:
        # With the default of 10 seconds, this is well within the 300 for which squeue lists a job.
        interval = 6 * workflow.remote_execution_settings.seconds_between_status_checks
        Thread(target=requeue_lost_jobs_forever, args=[interval], daemon=True).start()
