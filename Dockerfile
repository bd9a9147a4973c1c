FROM node:24-slim AS build
WORKDIR /build
COPY package.json package-lock.json tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
COPY --from=build /build/package.json /opt/tokentape/
COPY --from=build /build/node_modules /opt/tokentape/node_modules
COPY --from=build /build/dist /opt/tokentape/dist
COPY --chown=node:node cassettes /data/cassettes
WORKDIR /data
USER node
EXPOSE 8273
ENTRYPOINT ["node", "/opt/tokentape/dist/cli.cjs"]
CMD ["serve", "--host", "0.0.0.0"]
