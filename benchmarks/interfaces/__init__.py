"""Times every interface that users call, on a small store and a large one."""
