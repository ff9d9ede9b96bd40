"""Why a run is wrong: its depths against the landmarks', and its camera against the true one."""
