"""How accurately do matches give the pose of one camera from another?"""
