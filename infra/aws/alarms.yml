Resources:
  SweepStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub dovetail-${Name}-sweep-stopped
      AlarmDescription: !Sub No sweep has finished for five minutes. See ${RunbookUrl}#sweep-stopped
      AlarmActions: !If &notify [HasAlarmTopic, [!Ref AlarmTopic], !Ref AWS::NoValue]
      OKActions: *notify
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      EvaluationPeriods: 5
      TreatMissingData: breaching
      Namespace: Dovetail
      MetricName: SweepsCompleted
      Dimensions: &cluster [{ Name: Cluster, Value: !Ref Cluster }]
      Statistic: Sum
      Period: 60

  PodsWaitingAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub dovetail-${Name}-pods-waiting
      AlarmDescription: !Sub A pod has waited for a node for over ten minutes. See ${RunbookUrl}#pods-waiting
      AlarmActions: *notify
      OKActions: *notify
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      EvaluationPeriods: 3
      TreatMissingData: notBreaching
      Namespace: Dovetail
      MetricName: OldestPendingPodSeconds
      Dimensions: *cluster
      Statistic: Maximum
      Period: 60

  BreakerOpenAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub dovetail-${Name}-breaker-open
      AlarmDescription: !Sub Launches are held back, because new nodes keep failing. See ${RunbookUrl}#breaker-open
      AlarmActions: *notify
      OKActions: *notify
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 5
      DatapointsToAlarm: 1
      TreatMissingData: notBreaching
      Namespace: Dovetail
      MetricName: OpenBreakers
      Dimensions: *cluster
      Statistic: Maximum
      Period: 60

  DrainBlockedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub dovetail-${Name}-drain-blocked
      AlarmDescription: !Sub A drain has been blocked for fifteen minutes. See ${RunbookUrl}#drain-blocked
      AlarmActions: *notify
      OKActions: *notify
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 15
      TreatMissingData: notBreaching
      Namespace: Dovetail
      MetricName: BlockedDrains
      Dimensions: *cluster
      Statistic: Maximum
      Period: 60

  NodesStuckAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub dovetail-${Name}-nodes-stuck
      AlarmDescription: !Sub A node is long overdue to leave, or has lost its provisioner. See ${RunbookUrl}#nodes-stuck
      AlarmActions: *notify
      OKActions: *notify
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      TreatMissingData: notBreaching
      Namespace: Dovetail
      MetricName: StuckNodes
      Dimensions: *cluster
      Statistic: Maximum
      Period: 60

  FunctionErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub dovetail-${Name}-function-errors
      AlarmDescription: !Sub Invocations keep failing or timing out. See ${RunbookUrl}#function-errors
      AlarmActions: *notify
      OKActions: *notify
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      TreatMissingData: notBreaching
      Metrics:
        - { Id: overall, Expression: "SUM(METRICS())" }
        - Id: webhook
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Sub "dovetail-${Name}-webhook" }]
        - Id: provision
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Sub "dovetail-${Name}-provision" }]
        - Id: register
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Sub "dovetail-${Name}-register" }]
        - Id: terminate
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Sub "dovetail-${Name}-terminate" }]
        - Id: sweep
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Sub "dovetail-${Name}-sweep" }]
        - Id: disrupt
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Sub "dovetail-${Name}-disrupt" }]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub dovetail-${Name}-dead-letters
      AlarmDescription: !Sub A message failed five times and was set aside. See ${RunbookUrl}#dead-letters
      AlarmActions: *notify
      OKActions: *notify
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 5
      DatapointsToAlarm: 1
      TreatMissingData: notBreaching
      Metrics:
        - { Id: overall, Expression: "SUM(METRICS())" }
        - Id: provision
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{ Name: QueueName, Value: !GetAtt ProvisionDeadLetters.QueueName }]
        - Id: register
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{ Name: QueueName, Value: !GetAtt RegisterDeadLetters.QueueName }]
        - Id: terminate
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{ Name: QueueName, Value: !GetAtt TerminateDeadLetters.QueueName }]
        - Id: disrupt
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{ Name: QueueName, Value: !GetAtt DisruptDeadLetters.QueueName }]
        - Id: interruptions
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{ Name: QueueName, Value: !GetAtt InterruptionsDeadLetters.QueueName }]

  # A step may be delayed by up to 15 minutes on purpose.
  OldMessagesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub dovetail-${Name}-old-messages
      AlarmDescription: !Sub A queue is not being emptied. See ${RunbookUrl}#old-messages
      AlarmActions: *notify
      OKActions: *notify
      ComparisonOperator: GreaterThanThreshold
      Threshold: 960
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      Metrics:
        - { Id: overall, Expression: "MAX(METRICS())" }
        - Id: provision
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{ Name: QueueName, Value: !GetAtt ProvisionQueue.QueueName }]
        - Id: register
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{ Name: QueueName, Value: !GetAtt RegisterQueue.QueueName }]
        - Id: terminate
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{ Name: QueueName, Value: !GetAtt TerminateQueue.QueueName }]
        - Id: disrupt
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{ Name: QueueName, Value: !GetAtt DisruptQueue.QueueName }]
        - Id: interruptions
          ReturnData: false
          MetricStat:
            Period: 60
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{ Name: QueueName, Value: !GetAtt InterruptionsQueue.QueueName }]
