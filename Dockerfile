FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/goldsmith uv sync --locked --no-dev --no-editable --compile-bytecode

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home goldsmith && install -d -o goldsmith -m 700 /data
COPY --from=build /opt/goldsmith /opt/goldsmith
ENV PATH=/opt/goldsmith/bin:$PATH GOLDSMITH_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["goldsmith", "serve", "--host", "0.0.0.0"]
