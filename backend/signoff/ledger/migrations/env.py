"""Alembic's entry point. The caller supplies a connection that holds the writer's lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="signoff_version")
context.run_migrations()
