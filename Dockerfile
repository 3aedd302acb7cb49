# Any Debian-like image with Python 3.11 or later, as `python3` with `venv`, can be the base.
ARG BASE=python:3.13-slim-bookworm

FROM ${BASE} AS build
RUN python3 -m venv /opt/covey
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
RUN /opt/covey/bin/pip install --no-cache-dir --constraint constraints.txt ".[dask,otel,text]"

FROM ${BASE}
# The font draws Chinese, Japanese and Korean names in PNG pictures.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home covey \
    && install -d -o covey -g covey /data /var/cache/covey
COPY --from=build /opt/covey /opt/covey
ENV PATH=/opt/covey/bin:$PATH \
    COVEY_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/var/cache/covey \
    HF_HOME=/var/cache/covey/huggingface \
    MPLCONFIGDIR=/var/cache/covey/matplotlib \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
# Kernels are compiled for the builder's processor. On another, the first start compiles again.
RUN covey compile
# Nothing else is written, so the root may be read-only.
VOLUME /data /var/cache/covey
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=180s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["covey"]
CMD ["serve", "--host", "0.0.0.0"]
