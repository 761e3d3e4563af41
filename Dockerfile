ARG BUILD_IMAGE=golang:1.26
# faultline calls nothing but the API server, whose authority the Pod is given, so it needs no other file.
ARG BASE_IMAGE=scratch

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN ["/usr/local/go/bin/go", "mod", "download"]
COPY cmd cmd
COPY handlers handlers
COPY internal internal
COPY patches patches
COPY pkg pkg
ARG TARGETARCH
ARG VERSION=dev
ENV CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH GOFLAGS="-trimpath -gcflags=all=-dwarf=false '-ldflags=-s -w -X main.version=$VERSION'"
RUN ["/usr/local/go/bin/go", "build", "-o", "/faultline", "./cmd/faultline"]

FROM $BASE_IMAGE
ARG VERSION=dev
LABEL org.opencontainers.image.source=https://github.com/capi-faultline/faultline \
      org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION
COPY --from=build /faultline /faultline
USER 65532:65532
ENTRYPOINT ["/faultline"]
CMD ["serve"]
