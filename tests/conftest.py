from hypothesis import HealthCheck, settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("long", parent=settings.get_profile("quick"), derandomize=False, max_examples=5000)
settings.load_profile("quick")
