# One rule of each kind. Load it with: fake-emr --rules examples/rules.yaml
# The first rule that applies wins. docs/rules.md describes every field.
rules:
  # Steps and job runs. Durations are in simulated time.
  - name: smoke tests always pass
    match: {name: "*-smoke"}
    succeed: true

  - name: the second load runs out of memory
    match: {name: "load-*"}
    skip: 1
    count: 1
    fail: {exitCode: 137, message: Container killed by YARN}

  - name: backfills are slow
    match: {arg: --backfill}
    duration: 3h

  - name: a job run needs three attempts
    match: {tag: flaky=yes}
    fail: {attempts: 2}

  - name: work hangs # until: fake-emr release ID
    match: {name: "hang-*"}
    hold: RUNNING

  # Clusters.
  - name: a bootstrap action fails
    match: {name: bad-bootstrap}
    fail: {phase: bootstrap}

  - name: a launch is accepted and then found invalid
    match: {name: bad-network}
    fail: {phase: validation}

  - name: Spot capacity runs out # a fleet then takes its timeout action
    match: {name: no-spot}
    noCapacity: {instanceType: "m5.*", market: SPOT}

  - name: managed scaling sees demand
    match: {name: busy}
    load: {demand: 10}

  - name: a resize sticks
    match: {kind: resize, tag: resize=stuck}
    hold: RESIZING

  - name: a reconfiguration is reverted
    match: {kind: reconfiguration, tag: reconfigure=fail}
    fail: {}

  # Applications, sessions and notebooks.
  - name: an application never starts
    match: {kind: application, name: cold}
    hold: STARTING

  - name: a session fails to start
    match: {kind: session, name: "broken-*"}
    fail: {message: No workers could be allocated}

  - name: a notebook raises
    match: {kind: notebook, name: "broken-*"}
    fail: {message: KeyError}

  # Requests. These run in wall time.
  - name: polling is throttled twice
    match: {operation: DescribeStep}
    count: 2
    error: ThrottlingException

  - name: listing is slow
    match: {operation: ListClusters}
    latency: 2s

  - name: a launch's reply is lost # so the SDK's retry launches a second cluster
    match: {operation: RunJobFlow, name: twice}
    count: 1
    dropReply: true
