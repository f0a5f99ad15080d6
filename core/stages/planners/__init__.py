"""Each looks at a training job and adds what its data call for. `stages/training_plan.py` lists them."""
