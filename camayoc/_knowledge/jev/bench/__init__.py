"""The ordinal benchmark: how well Jev's scores on ordered rubrics agree with given labels."""
