FROM node:24-slim AS build
WORKDIR /build
COPY package.json package-lock.json tsconfig.json ./
COPY scripts scripts
COPY src src
# This also builds dist, which holds every library that it needs.
RUN npm ci

FROM node:24-slim
COPY --from=build /build/package.json /opt/tokentape/
COPY --from=build /build/dist /opt/tokentape/dist
COPY --chown=node:node cassettes /data/cassettes
WORKDIR /data
USER node
EXPOSE 8273
ENTRYPOINT ["node", "/opt/tokentape/dist/cli.cjs"]
CMD ["serve", "--host", "0.0.0.0"]
