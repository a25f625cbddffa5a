include: _lmms_common
task: decoybench_events
process_docs: !function lmms_tasks.events_docs
metric_list: !function lmms_tasks.events_metrics
