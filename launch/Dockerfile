# From the repository's root: docker build -f launch/Dockerfile -t IMAGE .
# For GPUs, add --build-arg EXTRA=cuda.
FROM python:3.12-slim
ARG EXTRA=tpu
WORKDIR /app
RUN pip install --no-cache-dir uv
COPY pyproject.toml uv.lock README.md LICENSE NOTICE ./
RUN uv sync --frozen --no-dev --no-cache --compile-bytecode --no-install-project --extra $EXTRA
COPY jaxgen jaxgen
COPY configs configs
COPY examples examples
RUN uv sync --frozen --no-dev --no-cache --compile-bytecode --extra $EXTRA
ENV PATH=/app/.venv/bin:$PATH
