FROM python:3.15-slim

# For Chinese labels in downloaded figures.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source

# Hugging Face Spaces runs a container as user 1000.
RUN useradd --create-home --uid 1000 dtree
USER dtree
WORKDIR /home/dtree
ENV NUMBA_CACHE_DIR=/home/dtree/kernels
RUN python -m dtree.ui.server.warm_up

ENV PUBLIC_URL=http://localhost:8501
EXPOSE 8501
CMD ["sh", "-c", "exec dtree --no-browser --host 0.0.0.0 --port 8501 --public-url \"$PUBLIC_URL\""]
