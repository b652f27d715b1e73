"""What precedes the onsets of injury or illness: a discrete-time hazard on days at risk."""
