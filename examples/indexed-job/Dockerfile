# An image with Landfall, its components and your suite. Build it from the root of the repository
# that holds the suite:
#   docker build -f examples/indexed-job/Dockerfile -t landfall-suite .
FROM golang:1.27 AS build
ARG LANDFALL=github.com/landfall/landfall/cmd/landfall@latest
ARG COMPONENTS="etcd kwok kubernetes kyverno karmada"
ENV CGO_ENABLED=0 LANDFALL_CACHE=/opt/landfall
RUN go install "$LANDFALL" \
    && landfall components install $COMPONENTS \
    && chmod -R a+rX /opt/landfall

# The programs are static, and need no Go and no network from here on.
FROM debian:13-slim
COPY --from=build /go/bin/landfall /usr/local/bin/landfall
COPY --from=build /opt/landfall /opt/landfall
ENV LANDFALL_CACHE=/opt/landfall
WORKDIR /suite
COPY . .
USER 65532:65532
ENTRYPOINT ["landfall"]
