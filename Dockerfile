FROM python:3.12-slim

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src && rm -r /src \
    && useradd --system --create-home --home-dir /data causalops

USER causalops
ENV CAUSALOPS_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["causalops"]
CMD ["up", "--host", "0.0.0.0", "--user", "admin"]
