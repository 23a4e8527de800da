# From the repository's root: docker build -f deploy/Dockerfile -t tfwalk .
FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm run executable

FROM debian:bookworm-slim
COPY --from=build /src/release/tfwalk-* /usr/local/bin/tfwalk
COPY --from=build /src/release/LICENSE /src/release/THIRD_PARTY_NOTICES.txt /usr/share/doc/tfwalk/
# A new volume takes its owner from the directory that it is mounted on.
RUN useradd --uid 1000 --create-home tfwalk && install -d -o 1000 -g 1000 -m 700 /var/lib/tfwalk
# By number, so that Kubernetes can verify runAsNonRoot.
USER 1000:1000
EXPOSE 4680 9464
ENTRYPOINT ["tfwalk"]
