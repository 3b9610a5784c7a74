# The published settings. They are the defaults of the settings models, so little is set here.

atep:
  walker: {velocity_iterations: 180, position_iterations: 60}
