"""The methods put to work. Each folder holds one experiment's steps, plan and tables."""
