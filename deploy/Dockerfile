# From the repository's root: docker build -f deploy/Dockerfile -t glassdesk .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/glassdesk \
 && /opt/glassdesk/bin/pip install --no-cache-dir -c /source/constraints.txt /source

FROM python:3.13-slim
# llama.cpp needs libgomp1.
RUN apt-get update \
 && apt-get install -y --no-install-recommends libgomp1 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /data --create-home glassdesk
COPY --from=build /opt/glassdesk /opt/glassdesk
ENV PATH=/opt/glassdesk/bin:$PATH GLASSDESK_DATA_DIR=/data/state GLASSDESK_CACHE_DIR=/data/cache
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s --interval=10s \
  CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["glassdesk"]
CMD ["serve", "--host", "0.0.0.0"]
