include: _lmms_common
task: decoybench_clash
process_docs: !function lmms_tasks.clash_docs
metric_list: !function lmms_tasks.clash_metrics
