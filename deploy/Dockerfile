# From the repository's root: docker build -f deploy/Dockerfile -t wespoke:0.1.0 .

FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0 && uv venv /opt/wespoke
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY schemas schemas
COPY connectors connectors
COPY pipeline pipeline
# As constraints, the lock file pins every version and brings in no development tool.
RUN uv pip install --no-cache --compile-bytecode --python /opt/wespoke/bin/python \
    --constraint requirements.lock '.[parquet]'
# Loading the models fetches them. Masking names makes that include the name tagger.
ENV HF_HOME=/opt/models
RUN WESPOKE_MASKING_POLICY='{"NAME": "mask"}' /opt/wespoke/bin/python -c \
    'from wespoke.models import Models; from wespoke.settings import load_settings; Models(load_settings()).load()' \
    && chmod -R a+rX /opt/models

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin wespoke \
    && install -d -o wespoke -m 700 /data
COPY --from=build /opt/wespoke /opt/wespoke
COPY --from=build /opt/models /opt/models
ENV PATH=/opt/wespoke/bin:$PATH \
    HF_HOME=/opt/models \
    HF_HUB_OFFLINE=1 \
    WESPOKE_DATA=/data \
    WESPOKE_API_HOST=0.0.0.0 \
    WESPOKE_MONITORING_HOST=0.0.0.0 \
    WESPOKE_MONITORING_PORT=9464
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000 9464
ENTRYPOINT ["wespoke"]
CMD ["serve"]
