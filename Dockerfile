# A Fleet runner. Gates run with this image's toolchains, so add what your project needs in an image FROM this one.
FROM node:22-trixie AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm pack

FROM node:22-trixie
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap && rm -rf /var/lib/apt/lists/*
# The npm packages of the agents that fleet.yaml names, such as "@anthropic-ai/claude-code opencode-ai".
ARG AGENTS=
RUN --mount=from=build,source=/source,target=/source npm install --global /source/durable-fleet-*.tgz $AGENTS

USER node
ENV FLEET_ROOT=/home/node/state
# jj is fetched now, so that no runner has to fetch it when it starts.
RUN mkdir "$FLEET_ROOT" && node --input-type=module --eval \
  "await (await import('$(npm root --global)/durable-fleet/dist/lib/tools/ensure.js')).ensureTool('jj')"
ENTRYPOINT ["fleet", "worker"]
