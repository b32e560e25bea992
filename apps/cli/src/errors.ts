export { messageOf } from '@trunkline/conversation/errors';
