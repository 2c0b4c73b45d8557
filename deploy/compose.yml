# What `npm run up` adds to the stack of `langgraph up`. LangGraph's own PostgreSQL service is left out,
# because it publishes its port and has a fixed password. Passwords come from `.env`.
services:
  signoff-postgres:
    image: pgvector/pgvector:pg16
    environment:
      POSTGRES_USER: signoff
      POSTGRES_PASSWORD: ${SIGNOFF_POSTGRES_PASSWORD:?Start the stack with npm run up}
    volumes:
      - signoff-postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U signoff
      interval: 2s
      retries: 30

  langgraph-api:
    depends_on:
      signoff-postgres:
        condition: service_healthy
    environment:
      SIGNOFF_LEDGER_URL: postgresql://signoff:${SIGNOFF_POSTGRES_PASSWORD}@signoff-postgres/signoff
      SIGNOFF_HOME: /data # wins over a folder of the host that `.env` may name
    volumes:
      - signoff-files:/data

volumes:
  signoff-postgres:
  signoff-files:
