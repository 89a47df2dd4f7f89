# An image with Landfall, its default components and your suite, which needs no network to run. Build it
# from the root of the repository that holds the suite:
#   docker build -f examples/indexed-job/Dockerfile -t landfall-suite .
ARG LANDFALL=ghcr.io/landfall/landfall:v0.2.0
FROM $LANDFALL
WORKDIR /suite
COPY . .
