# From the repository's root: docker build -f deploy/Dockerfile -t tfwalk .
FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund
RUN node scripts/build.mjs

FROM node:22-bookworm-slim
COPY --from=build /src/package.json /opt/tfwalk/package.json
COPY --from=build /src/dist /opt/tfwalk/dist
# The bundle has all else. libsql is native.
COPY --from=build /src/node_modules/libsql /opt/tfwalk/node_modules/libsql
COPY --from=build /src/node_modules/@libsql /opt/tfwalk/node_modules/@libsql
COPY --from=build /src/node_modules/@neon-rs /opt/tfwalk/node_modules/@neon-rs
# For `tfwalk token create` in a running container.
RUN ln -s /opt/tfwalk/dist/tfwalk.js /usr/local/bin/tfwalk
# A new volume takes its owner from the directory that it is mounted on.
RUN install -d -o 1000 -g 1000 -m 700 /var/lib/tfwalk
# By number, so that Kubernetes can verify runAsNonRoot.
USER 1000:1000
EXPOSE 4680 9464
ENTRYPOINT ["node", "/opt/tfwalk/dist/tfwalk.js"]
