"""From files to stored records. `steps.run_steps` has the steps in order."""
