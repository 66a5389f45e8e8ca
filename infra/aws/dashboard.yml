Resources:
  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # Dashboards are global, so the name holds the region.
      DashboardName: !Sub dovetail-${Name}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "alarm", "width": 24, "height": 3, "properties": {"title": "Alarms", "alarms": [
            "${SweepStoppedAlarm.Arn}",
            "${PodsWaitingAlarm.Arn}",
            "${BreakerOpenAlarm.Arn}",
            "${DrainBlockedAlarm.Arn}",
            "${NodesStuckAlarm.Arn}",
            "${FunctionErrorsAlarm.Arn}",
            "${DeadLettersAlarm.Arn}",
            "${OldMessagesAlarm.Arn}"]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Nodes", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["Dovetail", "Nodes", "Cluster", "${Cluster}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "US dollars an hour", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["Dovetail", "CostPerHour", "Cluster", "${Cluster}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Fullest limit (%)", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["Dovetail", "LimitUsePercent", "Cluster", "${Cluster}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Pending pods", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["Dovetail", "PendingPods", "Cluster", "${Cluster}", {"id": "pods", "visible": false}],
              ["Dovetail", "OldestPendingPodSeconds", "Cluster", "${Cluster}", {"id": "oldest", "visible": false}],
              [{"expression": "FILL(pods, 0)", "label": "Pods"}],
              [{"expression": "FILL(oldest, 0)", "label": "Longest wait (s)", "yAxis": "right"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Unschedulable pods by reason", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              [{"id": "reasons", "expression": "SEARCH('{Dovetail,Cluster,Reason} Cluster=\"${Cluster}\" MetricName=\"UnschedulablePods\"', 'Maximum')"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Seconds from pending (p90)", "region": "${AWS::Region}", "stat": "p90", "period": 60, "metrics": [
              ["Dovetail", "PendingToLaunchSeconds", "Cluster", "${Cluster}"],
              ["Dovetail", "PendingToReadySeconds", "Cluster", "${Cluster}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Launches by capacity type", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              [{"id": "reasons", "expression": "SEARCH('{Dovetail,Cluster,Reason} Cluster=\"${Cluster}\" MetricName=\"Launches\"', 'Sum')"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Terminations by reason", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              [{"id": "reasons", "expression": "SEARCH('{Dovetail,Cluster,Reason} Cluster=\"${Cluster}\" MetricName=\"Terminations\"', 'Sum')"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Saved by moves (USD an hour)", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              [{"id": "reasons", "expression": "SEARCH('{Dovetail,Cluster,Reason} Cluster=\"${Cluster}\" MetricName=\"SavingsPerHour\"', 'Sum')"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Moves called off", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              [{"id": "reasons", "expression": "SEARCH('{Dovetail,Cluster,Reason} Cluster=\"${Cluster}\" MetricName=\"MovesCalledOff\"', 'Sum')"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "EC2 errors by reason", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              [{"id": "reasons", "expression": "SEARCH('{Dovetail,Cluster,Reason} Cluster=\"${Cluster}\" MetricName=\"Ec2Errors\"', 'Sum')"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Held up", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["Dovetail", "BlockedDrains", "Cluster", "${Cluster}", {"id": "drains", "visible": false}],
              ["Dovetail", "OpenBreakers", "Cluster", "${Cluster}", {"id": "breakers", "visible": false}],
              ["Dovetail", "StuckNodes", "Cluster", "${Cluster}", {"id": "stuck", "visible": false}],
              [{"expression": "FILL(stuck, 0)", "label": "Stuck nodes"}],
              [{"expression": "FILL(drains, 0)", "label": "Blocked drains"}],
              [{"expression": "FILL(breakers, 0)", "label": "Open breakers"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Priority updates", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              [{"id": "reasons", "expression": "SEARCH('{Dovetail,Cluster,Reason} Cluster=\"${Cluster}\" MetricName=\"PriorityConfigUpdates\"', 'Sum')"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Sweeps", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["Dovetail", "SweepsCompleted", "Cluster", "${Cluster}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Function errors", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "dovetail-${Name}-webhook"],
              ["AWS/Lambda", "Errors", "FunctionName", "dovetail-${Name}-provision"],
              ["AWS/Lambda", "Errors", "FunctionName", "dovetail-${Name}-register"],
              ["AWS/Lambda", "Errors", "FunctionName", "dovetail-${Name}-terminate"],
              ["AWS/Lambda", "Errors", "FunctionName", "dovetail-${Name}-sweep"],
              ["AWS/Lambda", "Errors", "FunctionName", "dovetail-${Name}-disrupt"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Longest invocation (ms)", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["AWS/Lambda", "Duration", "FunctionName", "dovetail-${Name}-webhook"],
              ["AWS/Lambda", "Duration", "FunctionName", "dovetail-${Name}-provision"],
              ["AWS/Lambda", "Duration", "FunctionName", "dovetail-${Name}-register"],
              ["AWS/Lambda", "Duration", "FunctionName", "dovetail-${Name}-terminate"],
              ["AWS/Lambda", "Duration", "FunctionName", "dovetail-${Name}-sweep"],
              ["AWS/Lambda", "Duration", "FunctionName", "dovetail-${Name}-disrupt"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Oldest message (s)", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${ProvisionQueue.QueueName}"],
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${RegisterQueue.QueueName}"],
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${TerminateQueue.QueueName}"],
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${DisruptQueue.QueueName}"],
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${InterruptionsQueue.QueueName}"]]}}
        ]}
