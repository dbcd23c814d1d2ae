# The default target is the last one: a static binary on scratch. "--target spark" adds Apache Spark.

FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/fake-emr ./cmd/fake-emr \
    && mkdir /out/data

FROM docker.io/apache/spark:3.5.5-scala2.12-java17-python3-ubuntu AS spark
COPY --from=build /out/fake-emr /usr/local/bin/fake-emr
COPY --from=build --chown=185:185 /out/data /data
# This runs whatever it is sent, so it refuses to start without FAKE_EMR_SECRET_KEY.
ENV FAKE_EMR_LISTEN=0.0.0.0:4599 FAKE_EMR_DATA_DIR=/data FAKE_EMR_SPARK_HOME=/opt/spark
USER 185:185
VOLUME /data
EXPOSE 4599
HEALTHCHECK --interval=2s --timeout=6s --retries=15 CMD ["fake-emr", "health"]
ENTRYPOINT ["fake-emr"]

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/fake-emr /usr/local/bin/fake-emr
COPY --from=build --chown=65532:65532 /out/data /data
ENV PATH=/usr/local/bin FAKE_EMR_LISTEN=0.0.0.0:4599 FAKE_EMR_DATA_DIR=/data
USER 65532:65532
VOLUME /data
EXPOSE 4599
HEALTHCHECK --interval=2s --timeout=6s --retries=15 CMD ["fake-emr", "health"]
ENTRYPOINT ["fake-emr"]
