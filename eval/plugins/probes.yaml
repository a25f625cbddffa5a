include: _lmms_common
task: decoybench_probes
process_docs: !function lmms_tasks.probes_docs
metric_list: !function lmms_tasks.probes_metrics
