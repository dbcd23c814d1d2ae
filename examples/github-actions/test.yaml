# Copy this to .github/workflows/, and set the repository variable FAKE_EMR_GIT_URL to
# where fake-emr can be cloned from. No AWS credentials are needed.
name: test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install fake-emr
        env:
          GIT_URL: ${{ vars.FAKE_EMR_GIT_URL }}
        run: |
          git clone --depth 1 "$GIT_URL" "$RUNNER_TEMP/fake-emr"
          go install -C "$RUNNER_TEMP/fake-emr" ./cmd/fake-emr
      - run: pip install boto3 pytest
      - run: fake-emr exec -- pytest
