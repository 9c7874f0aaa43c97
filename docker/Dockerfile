# From the repository's root:
#   docker build -f docker/Dockerfile -t screenlens:0.6.0 .
FROM python:3.12-slim-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++
# OFF leaves out the one model that is for non-commercial use only.
ARG SCREENLENS_RATINGS=ON
COPY . /source
RUN python -m venv /opt/screenlens \
    && /opt/screenlens/bin/pip install --no-cache-dir '/source[milvus]'

FROM python:3.12-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-dejavu-core \
    && rm -r /var/lib/apt/lists/* \
    && install --directory --owner 10001 --group 10001 /data
COPY --from=build /opt/screenlens /opt/screenlens
ENV PATH=/opt/screenlens/bin:$PATH HOME=/tmp XDG_DATA_HOME=/data
USER 10001:10001
ENTRYPOINT ["screenlens"]
CMD ["--help"]
