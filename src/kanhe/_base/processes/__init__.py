"""Child processes, pools of workers, and their confinement."""
