# docker compose up --wait fake-emr    serves on http://localhost:4599
# docker compose run --rm aws          calls it from another container
services:
  fake-emr:
    build: ../.. # the checkout; a git URL works too
    ports:
      - 127.0.0.1:4599:4599
    environment:
      FAKE_EMR_TIMING: quick
    volumes:
      - state:/data

  # This stands for your own service.
  aws:
    image: amazon/aws-cli
    command: emr list-release-labels
    depends_on:
      fake-emr:
        condition: service_healthy # the image has its own health check
    environment:
      AWS_ENDPOINT_URL: http://fake-emr:4599
      AWS_ACCESS_KEY_ID: test
      AWS_SECRET_ACCESS_KEY: test
      AWS_REGION: us-east-1
      AWS_EC2_METADATA_DISABLED: "true"

volumes:
  state:
