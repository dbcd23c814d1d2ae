version: "2"
run:
  build-tags: [clients, pulumi]
  timeout: 15m
linters:
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    depguard:
      rules:
        # Imports point one way: cmd, emrtest -> server -> handlers -> engine -> lifecycle, state.
        lifecycle:
          files: ["**/internal/lifecycle/**", "**/internal/scenario/**", "!$test"]
          deny:
            - { pkg: net/http, desc: state machines do no I/O }
            - { pkg: os, desc: state machines do no I/O }
            - { pkg: sync, desc: the engine holds the lock }
            - { pkg: github.com/fake-emr/fake-emr/internal/engine, desc: imports point one way }
            - { pkg: github.com/fake-emr/fake-emr/internal/state, desc: imports point one way }
            - { pkg: github.com/fake-emr/fake-emr/internal/handlers, desc: imports point one way }
        state:
          files: ["**/internal/state/**", "!$test"]
          deny:
            - { pkg: github.com/fake-emr/fake-emr, desc: the store knows nothing of EMR }
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - { pkg: github.com/fake-emr/fake-emr/internal/handlers, desc: imports point one way }
            - { pkg: github.com/fake-emr/fake-emr/internal/lifecycle/, desc: the engine knows no particular resource }
        handlers:
          files: ["**/internal/handlers/**", "!$test"]
          deny:
            - { pkg: github.com/fake-emr/fake-emr/internal/server, desc: imports point one way }
            - { pkg: github.com/fake-emr/fake-emr/internal/state, desc: only the engine writes to the store }
        library:
          files: ["**/emrtest/**", "**/internal/server/**", "**/internal/handlers/**", "!$test"]
          deny:
            - { pkg: github.com/fake-emr/fake-emr/internal/runner, desc: it would add the S3 SDK to every build that imports emrtest }
            - { pkg: github.com/aws/aws-sdk-go-v2/service/s3, desc: emrtest adds few dependencies }
            - { pkg: github.com/aws/aws-sdk-go-v2/service/ec2, desc: it would double the binary }
            - { pkg: github.com/aws/aws-sdk-go-v2/service/iam, desc: emrtest adds few dependencies }
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
