"""What ``snellen check`` shows a classifier, and the mistakes that its answers may betray."""
