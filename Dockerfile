FROM python:3.11-slim AS build

# "cluster" adds Dask and the PostgreSQL driver.
ARG EXTRAS=""
ENV VIRTUAL_ENV=/opt/refclass
WORKDIR /source
COPY pyproject.toml constraints.txt README.md openapi.json ./
COPY app app
COPY core core
COPY refclass refclass
RUN python -m venv "$VIRTUAL_ENV" \
    && "$VIRTUAL_ENV/bin/pip" install --no-cache-dir -c constraints.txt ".${EXTRAS:+[$EXTRAS]}"


FROM python:3.11-slim

RUN useradd --uid 10001 --user-group --create-home refclass \
    && install -d -o refclass -g refclass -m 700 /data
COPY --from=build /opt/refclass /opt/refclass
ENV PATH="/opt/refclass/bin:$PATH" \
    REFCLASS_DATA_DIR=/data
USER 10001:10001
WORKDIR /home/refclass
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/health/ready', timeout=9, trust_env=False).raise_for_status()"]
# This address needs REFCLASS_API_KEYS: without it, the service refuses to start.
CMD ["refclass", "serve", "--host", "0.0.0.0", "--port", "8000"]
