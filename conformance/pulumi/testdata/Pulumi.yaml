name: emr
runtime: yaml

config:
  workers: { type: integer, default: 1 }
  stage: { type: string, default: first }

resources:
  groups:
    type: aws:EmrCluster
    properties:
      name: groups
      releaseLabel: emr-7.1.0
      applications: [Spark]
      serviceRole: EMR_DefaultRole
      tags: { stage: "${stage}" }
      ec2Attributes:
        subnetId: subnet-0a1b2c3d4e5f60718
        instanceProfile: EMR_EC2_DefaultRole
      masterInstanceGroup:
        instanceType: m5.xlarge
      coreInstanceGroup:
        instanceType: m5.xlarge
        instanceCount: 2
        ebsConfigs: [{ type: gp3, size: 64 }]

  taskGroup:
    type: aws:EmrInstanceGroup
    properties:
      clusterId: ${groups.id}
      name: task
      instanceType: c5.xlarge
      instanceCount: ${workers}

  fleets:
    type: aws:EmrCluster
    properties:
      name: fleets
      releaseLabel: emr-7.1.0
      serviceRole: EMR_DefaultRole
      ec2Attributes:
        subnetIds: [subnet-0a1b2c3d4e5f60718]
        instanceProfile: EMR_EC2_DefaultRole
      masterInstanceFleet:
        targetOnDemandCapacity: 1
        instanceTypeConfigs: [{ instanceType: m5.xlarge }]
      coreInstanceFleet:
        targetOnDemandCapacity: 2
        instanceTypeConfigs: [{ instanceType: m5.xlarge }]

  taskFleet:
    type: aws:EmrInstanceFleet
    properties:
      clusterId: ${fleets.id}
      name: task
      targetSpotCapacity: ${workers}
      instanceTypeConfigs:
        - { instanceType: m5.xlarge, weightedCapacity: 1 }
        - { instanceType: m5.2xlarge, weightedCapacity: 2 }
      launchSpecifications:
        spotSpecifications:
          - allocationStrategy: capacity-optimized
            timeoutAction: SWITCH_TO_ON_DEMAND
            timeoutDurationMinutes: 10

  application:
    type: aws:EmrserverlessApplication
    properties:
      name: jobs
      type: spark
      releaseLabel: emr-7.1.0
      tags: { stage: "${stage}" }
      initialCapacities:
        - initialCapacityType: Executor
          initialCapacityConfig:
            workerCount: ${workers}
            workerConfiguration: { cpu: 2 vCPU, memory: 8 GB }
