from drf_spectacular.openapi import AutoSchema


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        """A list and one of its items would otherwise share a name."""
        return str(super().get_operation_id()) + ("_one" if self.path.endswith("}") else "")
