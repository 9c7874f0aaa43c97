"""The Screenlens services and the packages that they share."""

# Before-fork hooks run in reverse order of registration, and the barrier's must run last: a thread
# that it blocks may hold a lock that another hook waits for, such as the library's.
from screenlens_services.runtime import fork_barrier as fork_barrier
