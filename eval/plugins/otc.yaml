include: _lmms_common
task: decoybench_otc
process_docs: !function lmms_tasks.otc_docs
metric_list: !function lmms_tasks.otc_metrics
